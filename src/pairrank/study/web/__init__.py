"""The pages and the JSON interface. `app.create_app` puts them together, and `server.serve` runs them."""
