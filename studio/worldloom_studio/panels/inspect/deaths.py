from worldloom_studio.panels.inspect.view import InspectView


class DeathsView(InspectView):
    pass
