"""Django with the apps of contrib/portals. A process can set it up only once, so all tests share it."""
import functools
import sys

import django
from django import template
from django.conf import settings
from django.core.management import call_command

from .process import ROOT

# The one filter of metrix's own that the panels use.
register = template.Library()
register.filter("anonymize", lambda name: name)


@functools.cache
def start_django():
    sys.path.append(str(ROOT / "contrib" / "portals"))
    settings.configure(
        INSTALLED_APPS=["allot_metrix", "allot_coldfront", "rig.coldfront.Config"], USE_L10N=True,
        TIME_ZONE="UTC", DEFAULT_AUTO_FIELD="django.db.models.AutoField",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True,
                    "OPTIONS": {"builtins": [__name__]}}])
    django.setup()
    call_command("migrate", run_syncdb=True, verbosity=0)
