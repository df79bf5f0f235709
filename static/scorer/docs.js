const page = document.getElementById("api");

// Without `validatorUrl: null`, Swagger UI sends the schema's address to swagger.io.
SwaggerUIBundle({ domNode: page, url: page.dataset.schema, validatorUrl: null });
