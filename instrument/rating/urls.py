from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from instrument.rating import views

app_name = "rating"
urlpatterns = [
    path("rate/", views.list_panels, name="panels"),
    path("rate/<int:pk>/", views.rate_answer, name="rate"),
    path(
        "rate/login/",
        LoginView.as_view(template_name="rating/login.html", next_page="rating:panels"),
        name="login",
    ),
    path("rate/logout/", LogoutView.as_view(next_page="rating:login"), name="logout"),
]
