from worldloom_studio.panels.inspect.view import InspectView


class WhatIfView(InspectView):
    pass
