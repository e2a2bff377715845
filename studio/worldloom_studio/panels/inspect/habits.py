from worldloom_studio.panels.inspect.view import InspectView


class HabitsView(InspectView):
    pass
