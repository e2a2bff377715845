from worldloom_studio.panels.inspect.view import InspectView


class NetworkView(InspectView):
    pass
