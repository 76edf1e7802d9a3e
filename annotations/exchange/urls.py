from django.urls import path

from annotations.exchange import api, export_views, import_views, release_views, views
from annotations.exchange.run_api import PostRunBoxes

urlpatterns = [
    path("api/runs/boxes/", PostRunBoxes.as_view(), name="run-boxes"),
    path("catalogs/add/", views.add_catalog, name="add-catalog"),
    path("catalogs/start/", views.start_catalog, name="start-catalog"),
    path("catalogs/<int:pk>/publish/", views.publish_catalog, name="publish-catalog"),
    path("catalogs/<int:pk>/publish-clips/", views.publish_clips, name="publish-clips"),
    path("catalogs/<int:pk>/edit/", views.edit_catalog, name="edit-catalog"),
    path("catalogs/<int:pk>/delete/", views.remove_catalog, name="delete-catalog"),
    path("sample/remove/", views.remove_sample, name="remove-sample"),
    path("imports/", import_views.imports, name="imports"),
    path("imports/logbooks/", import_views.logbook_imports, name="logbook-imports"),
    path("imports/<int:pk>/", import_views.one_import, name="import"),
    path("imports/<int:pk>/undo/", import_views.undo_import, name="undo-import"),
    path("imports/<int:pk>/problems/", import_views.problem_rows, name="import-problems"),
    path("detection/runs/<int:pk>/remove/", import_views.remove_run, name="remove-run"),
    path("export/", export_views.export_page, name="export"),
    path("export/measure/", export_views.measure, name="measure"),
    path("releases/", release_views.releases, name="releases"),
    path("releases/new/", release_views.new_release, name="new-release"),
    path("releases/<slug>/", release_views.release, name="release"),
    path("releases/<slug>/release.zip", release_views.release_file, name="release-file"),
    path("releases/<slug>/withdraw/", release_views.withdraw, name="withdraw-release"),
    path("releases/<slug>/since/<earlier>/", release_views.compare, name="release-changes"),
    path(
        "releases/<slug>/since/<earlier>/changes.csv", release_views.compare, {"suffix": "csv"}, "release-changes-file"
    ),
    path("api/exports/<str:form>/", export_views.ExportFile.as_view(), name="export-file"),
    path("api/catalogs/", api.CatalogList.as_view(), name="catalog-list"),
]
