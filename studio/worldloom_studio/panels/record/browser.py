from worldloom_studio.panels.inspect.view import InspectView


class BrowserView(InspectView):
    pass
