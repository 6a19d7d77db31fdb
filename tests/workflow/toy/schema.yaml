properties:
  toy:
    type: object
    additionalProperties: false
    properties:
      edition: {enum: [demo]}
      solvers: {$ref: "#/$defs/names"}
      ranks: {$ref: "#/$defs/ranks"}
