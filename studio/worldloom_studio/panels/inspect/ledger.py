from worldloom_studio.panels.inspect.view import InspectView


class LedgerView(InspectView):
    pass
