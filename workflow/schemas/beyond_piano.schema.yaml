description: Settings of the piano methods that are in neither paper.
type: object
additionalProperties: false
properties: {}
