from django.urls import path

from annotations.review import regrouping, views
from annotations.review.catalogs import curation
from annotations.review.desk import api
from annotations.review.figures import own_work

urlpatterns = [
    path("review/", views.queue, name="review"),
    path("review/grid/", views.grid, name="review-grid"),
    path("review/agreement/", views.agreement, name="agreement"),
    path("collections/<int:pk>/regroup/", regrouping.regroup, name="regroup"),
    path("my-work/", own_work.my_work, name="my-work"),
    path("catalogs/<int:pk>/curate/", curation.curate_catalog, name="curate-catalog"),
    path("labels/<int:pk>/curate/", curation.curate_label, name="curate-label"),
    path("labels/<int:pk>/merge/", curation.merge_label, name="merge-label"),
    path("labels/<int:pk>/delete/", curation.delete_label, name="delete-label"),
    path("api/review/queue/", api.QueueView.as_view(), name="review-queue"),
    path("api/review/grid/", api.GridView.as_view(), name="review-sheet"),
]
