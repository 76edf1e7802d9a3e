from django import template

from annotations.recordings.deployments.time_zones import zone_name

register = template.Library()
register.filter(zone_name)
