from django.urls import path

from annotations.review import api, curating, own_work, views

urlpatterns = [
    path("review/", views.queue, name="review"),
    path("review/grid/", views.grid, name="review-grid"),
    path("review/agreement/", views.agreement, name="agreement"),
    path("my-work/", own_work.my_work, name="my-work"),
    path("catalogs/<int:pk>/curate/", curating.curate_catalog, name="curate-catalog"),
    path("labels/<int:pk>/curate/", curating.curate_label, name="curate-label"),
    path("labels/<int:pk>/merge/", curating.merge_label, name="merge-label"),
    path("labels/<int:pk>/delete/", curating.delete_label, name="delete-label"),
    path("api/review/queue/", api.QueueView.as_view(), name="review-queue"),
    path("api/review/grid/", api.GridView.as_view(), name="review-sheet"),
]
