description: Settings of the digits methods that are in neither paper.
type: object
additionalProperties: false
properties: {}
