"""Views of participants' pages. They call services and choose a template."""
