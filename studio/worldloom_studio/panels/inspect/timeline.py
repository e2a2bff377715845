from worldloom_studio.panels.inspect.view import InspectView


class TimelineView(InspectView):
    pass
