from worldloom_studio.panels.inspect.view import InspectView


class PlayerView(InspectView):
    pass
