from worldloom_studio.panels.inspect.view import InspectView


class GradientsView(InspectView):
    pass
