from worldloom_studio.panels.inspect.view import InspectView


class DecisionView(InspectView):
    pass
