"""A Django app that stands in for ColdFront's models: only what allot_coldfront uses."""
from django.apps import AppConfig


class Config(AppConfig):
    name = __name__
    label = "allocation"
