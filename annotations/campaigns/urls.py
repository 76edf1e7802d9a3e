from django.urls import path, re_path

from annotations.campaigns import views

urlpatterns = [
    path("campaigns/", views.campaigns, name="campaigns"),
    path("collections/<int:pk>/campaign/", views.new_campaign, name="new-campaign"),
    path("campaigns/<int:pk>/", views.campaign, name="campaign"),
    path("campaigns/<int:pk>/next/", views.next_piece, name="next-piece"),
    path("campaigns/<int:pk>/reassign/", views.reassign, name="reassign"),
    path("campaigns/<int:pk>/rename/", views.rename, name="rename-campaign"),
    path("campaigns/<int:pk>/cancel/", views.cancel, name="cancel-campaign"),
    path("campaigns/<int:pk>/open/", views.open_campaign, name="open-campaign"),
    path("campaigns/<int:pk>/agreement/", views.campaign_agreement, name="campaign-agreement"),
    re_path(
        r"^campaigns/(?P<pk>[0-9]{1,18})/(?P<name>agreement|confusions)\.csv$",
        views.campaign_agreement,
        name="campaign-table",
    ),
    path("assignments/<int:pk>/done/", views.finish, name="finish-piece"),
]
