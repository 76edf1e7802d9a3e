from django.urls import path

from annotations.logbooks import api, views

urlpatterns = [
    path("collections/<int:pk>/pages/", views.scanned_pages, name="scanned-pages"),
    path("collections/<int:pk>/pages/attach/", views.attach_offered, name="attach-offered-pages"),
    path("pages/<int:pk>/", views.scanned_page, name="scanned-page"),
    path("pages/<int:pk>/edit/", views.edit_page, name="edit-scanned-page"),
    path("pages/<int:pk>/image.jpg", views.page_image, name="scanned-page-image"),
    path("api/collections/<int:pk>/pages/", api.PageUpload.as_view(), name="scanned-page-upload"),
    path("api/recordings/<int:pk>/pages/", api.RecordingPages.as_view(), name="recording-pages"),
]
