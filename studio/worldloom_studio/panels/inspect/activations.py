from worldloom_studio.panels.inspect.view import InspectView


class ActivationsView(InspectView):
    pass
