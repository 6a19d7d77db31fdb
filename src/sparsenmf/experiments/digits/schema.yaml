# Merged into workflow/schemas/config.schema.yaml.
properties:
  digits:
    type: object
    additionalProperties: false
    properties:
      edition: {description: The images to use., enum: [usps, demo, own]}
      path: {description: "Your images, one sub-folder a class.", type: [string, "null"]}
      solvers: {description: The solvers to compare., $ref: "#/$defs/names"}
      runs: {description: Random draws of images and start., type: integer, minimum: 1}
      seed: {description: Fixes every draw., type: integer, minimum: 0}
      train: {description: Training images of each class., type: integer, minimum: 1}
      test: {description: Test images of each class., type: integer, minimum: 1}
      start_offset:
        description: Added to both starting factors, which are uniform on 0 to 1.
        type: number
        minimum: 0
        maximum: 1000
      one_step:
        description: Solvers that take one step on each sub-problem, whatever a cell's inner is.
        $ref: "#/$defs/names"
      dictionary_sparseness:
        description: Hoyer sparseness of the atoms under constraints 1 to 3.
        $ref: "#/$defs/sparseness"
      activation_sparseness:
        description: Hoyer sparseness of the activations under constraints 1 and 3.
        $ref: "#/$defs/sparseness"
      normalize: {description: Scale atoms to unit sum after each outer step., type: boolean}
      fitted:
        description: These settings were chosen to match the published table. The results say so.
        type: boolean
      table: {description: The cells of Table 1., $ref: "#/$defs/grid"}
      figures: {description: "The cells of Figures 1 and 2, also timed.", $ref: "#/$defs/grid"}
      extra:
        description: Further cells, for some solvers only.
        type: object
        additionalProperties: false
        properties:
          solvers: {$ref: "#/$defs/names"}
          constraints: {$ref: "#/$defs/grid/properties/constraints"}
          settings: {$ref: "#/$defs/grid/properties/settings"}
      controls:
        type: object
        additionalProperties: false
        properties:
          blur_sigma: {description: Width of the blur in pixels., type: number, minimum: 0}
          pca_components: {description: Principal axes kept., type: integer, minimum: 1}
      timing:
        type: object
        additionalProperties: false
        properties:
          repeats: {$ref: "#/$defs/repeats"}

  sensitivity:
    items:
      properties:
        runs: {description: Use only the first digit runs., type: integer, minimum: 1}

  beyond:
    properties:
      digits:
        description: Settings of the digits methods that are in neither paper.
        type: object
        additionalProperties: false
        properties:
          method:
            description: The pooled parts. Every image is first drawn on a 20 x 20 canvas.
            type: object
            additionalProperties: false
            properties:
              parts: {description: Atoms learnt from patches., type: integer, minimum: 1, maximum: 512}
              patch_side: {description: In canvas pixels., type: integer, minimum: 2, maximum: 16}
              patches:
                description: Patches drawn from a run's training images; blank ones are then dropped.
                type: integer
                minimum: 1000
                maximum: 1000000
              max_atoms: {description: Parts a patch may use while learning., type: integer, minimum: 1}
              threshold:
                description: The share of a patch's best match that a part must exceed to respond.
                type: number
                minimum: 0
                exclusiveMaximum: 1
              grid: {description: Pools along each side., type: integer, minimum: 1, maximum: 10}
          paper_rank: {description: The rank of the paper's best method., type: integer, minimum: 1}
          ranks:
            description: The candidates of select_rank.
            type: array
            minItems: 1
            uniqueItems: true
            items: {type: integer, minimum: 1}
          rank_runs: {description: Runs that measure each candidate's error., type: integer, minimum: 1}

$defs:
  sparseness: {type: number, minimum: 0, maximum: 1}
  grid:
    type: object
    additionalProperties: false
    properties:
      constraints:
        description: "0: none; 1: atoms and rows of X; 2: atoms; 3: atoms and columns of X."
        type: array
        uniqueItems: true
        items: {type: integer, enum: [0, 1, 2, 3]}
      settings:
        type: array
        uniqueItems: true
        items:
          type: object
          additionalProperties: false
          required: [inner, outer, per_digit]
          properties:
            inner: {description: Steps on one factor., type: integer, minimum: 1}
            outer: {description: Alternations., type: integer, minimum: 1}
            per_digit: {description: Atoms for each class (J)., type: integer, minimum: 1}
