$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's settings. Their defaults are in config/config.yaml.
type: object
additionalProperties: false
properties:
  run:
    description: The name of the folder under results/, in letters, digits, "_", "." and "-".
    type: string
    pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
  papers:
    description: The papers to run.
    type: array
    minItems: 1
    uniqueItems: true
    items: {enum: [digits, piano]}
  solvers:
    description: Run only these of the listed solvers, as in --config solvers=hit,hsc.
    type: [array, "null"]
    minItems: 1
    items: {type: string}
  mirror:
    description: A folder or URL laid out like the file column of config/manifest.tsv.
    type: [string, "null"]
  options:
    description: For each solver, the options that differ from its defaults.
    type: object
    additionalProperties: {type: object}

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
      dictionary_sparseness:
        description: Hoyer sparseness of the atoms under constraints 1 to 3.
        $ref: "#/$defs/sparseness"
      activation_sparseness:
        description: Hoyer sparseness of the activations under constraints 1 and 3.
        $ref: "#/$defs/sparseness"
      normalize: {description: Scale atoms to unit sum after each outer step., type: boolean}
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

  piano:
    type: object
    additionalProperties: false
    properties:
      edition: {description: The recordings to use., enum: [compact, official, demo, own]}
      path:
        description: Your recordings with their labels, or the official archive (zip or folder).
        type: [string, "null"]
      isolated:
        description: Your recordings of single notes with their labels.
        type: [string, "null"]
      pieces:
        description: Give "all", a number of pieces to take from the start, or a list of names.
        type: [integer, array, string]
        pattern: ^all$
        minimum: 1
        minItems: 1
        uniqueItems: true
        items: {type: string}
      seconds:
        description: Seconds from the start of each piece, or null for whole pieces.
        type: [number, "null"]
        minimum: 0.1
      solvers: {description: The solvers to compare., $ref: "#/$defs/names"}
      seeds:
        description: One factorization for each seed.
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 0}
      joint_atoms: {description: Sizes of the dictionary for all pieces., $ref: "#/$defs/ranks"}
      piece_atoms: {description: Sizes of each piece's own dictionary., $ref: "#/$defs/ranks"}
      one_cell: {description: Solvers run at the smallest joint size only., $ref: "#/$defs/names"}
      comb:
        type: object
        additionalProperties: false
        properties:
          partials: {description: Most partials in a pitch's comb., type: integer, minimum: 1}
          half_width: {description: Bins either side of a partial., type: integer, minimum: 0}
          divide: {description: Divide by the number of partials., type: boolean}
      sweep:
        type: object
        additionalProperties: false
        properties:
          lowest_db: {description: The first threshold., type: number, minimum: -200, maximum: 0}
          highest_db: {description: The last threshold., type: number, minimum: -200, maximum: 0}
          step_db: {description: The step between thresholds., type: number, minimum: 0.01}
          maximum:
            description: Thresholds are relative to each piece's largest salience, or to that of all.
            enum: [piece, all]
      timing:
        type: object
        additionalProperties: false
        properties:
          repeats: {$ref: "#/$defs/repeats"}
          frames: {description: Frames that a timed run factorizes., type: integer, minimum: 1}
          skip: {description: Solvers that are not timed., $ref: "#/$defs/names"}

  synthetic:
    type: object
    additionalProperties: false
    properties:
      seeds: {description: Problems drawn; 0 leaves the figure out., type: integer, minimum: 0}
      dimensions: {description: "Dimensions, and true atoms.", enum: [2, 3], type: integer}
      points: {description: Points in a problem., type: integer, minimum: 3}
      scatter_deg:
        description: Root mean square angle between a point and its atom.
        type: number
        minimum: 0
        maximum: 45
      iterations: {description: Multiplicative updates for each method., type: integer, minimum: 1}

  sensitivity:
    description: The settings that the sensitivity target varies.
    type: array
    items:
      type: object
      additionalProperties: false
      required: [setting, values]
      properties:
        setting:
          description: >-
            Give options.SOLVER.OPTION, digits.dictionary_sparseness, digits.activation_sparseness,
            digits.normalize, piano.pieces, piano.seeds, piano.comb.KEY or piano.sweep.KEY.
          type: string
          pattern: ^(options\.\w+\.\w+|digits\.(\w+_sparseness|normalize)|piano\.(pieces|seeds|(comb|sweep)\.\w+))$
        values: {description: The values to try., type: array, minItems: 1, uniqueItems: true}
        solvers: {description: Vary it for these solvers only., $ref: "#/$defs/names"}
        cells:
          description: Vary it in these piano cells only.
          type: array
          items:
            description: A cell is named like joint-88 or piece-88.
            type: string
            pattern: ^(joint|piece)-[0-9]+$
        runs: {description: Use only the first digit runs., type: integer, minimum: 1}

  beyond:
    description: Each section's schema is in beyond_<section>.schema.yaml.
    type: object
    additionalProperties: false
    properties: {digits: {}, piano: {}}

$defs:
  names: {type: array, uniqueItems: true, items: {type: string}}
  ranks: {type: array, uniqueItems: true, items: {type: integer, minimum: 1}}
  repeats: {description: Timed repeats; 0 takes no timings., type: integer, minimum: 0}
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
