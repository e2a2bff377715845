from worldloom_studio.panels.inspect.view import InspectView


class WeightsView(InspectView):
    pass
