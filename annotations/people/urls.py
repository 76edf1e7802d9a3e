from django.urls import include, path

from annotations.people import api, views

urlpatterns = [
    path("accounts/password/reset/", views.forgotten_password, name="account_reset_password"),
    path("accounts/", include("allauth.account.urls")),
    path("account/", views.account, name="account"),
    path("account/tokens/", views.tokens, name="tokens"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
    path("account/close/", views.close, name="close-account"),
    path("first-admin/<str:token>/", views.first_admin, name="first-admin"),
    path("people/", views.people, name="people"),
    path("people/<int:pk>/level/", views.set_level, name="set-level"),
    path("people/<int:pk>/decline/", views.decline_request, name="decline-request"),
    path("people/<int:pk>/reset-link/", views.reset_link, name="reset-link"),
    path("api/me/", api.Me.as_view(), name="me"),
]
