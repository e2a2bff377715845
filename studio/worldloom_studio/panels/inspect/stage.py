from worldloom_studio.panels.inspect.view import InspectView


class StageView(InspectView):
    pass
