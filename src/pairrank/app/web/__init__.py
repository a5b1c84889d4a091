"""The pages of the app. `application.create_application` adds them to those of a study."""
