# Merged into workflow/schemas/config.schema.yaml.
properties:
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
      more_corpora:
        description: The MAPS corpora that `replicate` sets beside the paper's own, ENSTDkCl.
        type: array
        uniqueItems: true
        items: {enum: [ENSTDkAm, AkPnBsdf, SptkBGCl]}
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
    items:
      properties:
        cells:
          description: Vary it in these piano cells only.
          type: array
          items:
            description: A cell is named like joint-88 or piece-88.
            type: string
            pattern: ^(joint|piece)-[0-9]+$

  beyond:
    properties:
      piano:
        description: Settings of the piano methods that are in neither paper.
        type: object
        additionalProperties: false
        properties:
          seeds:
            description: The comparison runs each. The ablation and robustness tables use the first.
            type: array
            minItems: 1
            uniqueItems: true
            items: {type: integer, minimum: 0}
          atoms:
            description: The joint dictionary size of hit and the candidates.
            type: integer
            minimum: 1
          candidates:
            description: Solvers to score beside hit, supervised and the self-trained atoms.
            type: array
            uniqueItems: true
            items: {type: string, not: {enum: [hit, supervised]}}
