from django.urls import path

from annotations.exchange import api, views

urlpatterns = [
    path("catalogs/add/", views.add_catalog, name="add-catalog"),
    path("catalogs/<int:pk>/edit/", views.edit_catalog, name="edit-catalog"),
    path("sample/remove/", views.remove_sample, name="remove-sample"),
    path("api/catalogs/", api.CatalogList.as_view(), name="catalog-list"),
]
