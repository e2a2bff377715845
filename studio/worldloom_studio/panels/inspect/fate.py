from worldloom_studio.panels.inspect.view import InspectView


class FateView(InspectView):
    pass
