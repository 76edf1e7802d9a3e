import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "orchive.settings")
application = get_wsgi_application()

# With all the code loaded and set aside, the garbage collector no longer stops a request for 100 ms to walk through it.
get_resolver().check()
gc.freeze()
