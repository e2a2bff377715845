type: aspatial
