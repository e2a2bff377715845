from worldloom_studio.panels.inspect.view import InspectView


class ExportView(InspectView):
    pass
