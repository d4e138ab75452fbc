// The shapes of the server's JSON replies, as far as the pages read them. Only the type checker
// loads this file. The browser tests check real replies against it.

/**
 * @typedef {[x: number, y: number]} Point
 * @typedef {[left: number, top: number, right: number, bottom: number]} Box
 * @typedef {[from: number, to: number]} Span
 * @typedef {"rt" | "tofd" | "pulse-echo"} Modality
 * @typedef {{is_ultrasound: boolean, has_lateral_wave: boolean}} Technique
 */

// Accounts

/**
 * @typedef {"inspector" | "approver" | "admin"} Role
 *
 * @typedef {object} Account
 * @property {string} id
 * @property {string} name
 * @property {Role} role
 * @property {string} level The certification level, which may be empty.
 * @property {boolean} active Whether it may sign in.
 *
 * @typedef {Account & {csrf: string, workspace: string, explainers: string[]}} OwnAccount
 */

// Welds

/**
 * @typedef {"reject" | "cannot be assessed" | "within limits"} ProposedDisposition
 *
 * @typedef {object} Proposal What the acceptance rules propose.
 * @property {ProposedDisposition} disposition
 * @property {string | null} rule
 */

/**
 * @typedef {object} Weld
 * @property {string} id
 * @property {number} version Every edit names it, so that an edit of an older state is refused.
 * @property {string} job
 * @property {string} name
 * @property {string} welder
 * @property {string} procedure
 * @property {number | null} length_mm
 * @property {"inspecting" | "review" | "signed"} status
 * @property {WeldSummary} summary
 * @property {string | null} flag A sentence that names the audit which faulted the weld.
 * @property {"accept" | "reject" | null} disposition
 * @property {{name: string, at: string, comment: string} | null} signature
 */

/**
 * @typedef {object} WeldSummary Counts over the weld's active shots.
 * @property {number} shots
 * @property {number} unassessed
 * @property {number} flaws
 * @property {number} undecided
 * @property {ProposedDisposition | null} proposal
 * @property {string[]} models
 */

/**
 * @typedef {object} QueuePage
 * @property {Weld[]} welds
 * @property {number} total
 * @property {number} page_size
 * @property {string[]} jobs
 * @property {number} waiting How many shots are still to be inspected.
 * @property {string[]} approved The ids of the approved models.
 */

/**
 * @typedef {object} WeldRecord
 * @property {Weld} weld
 * @property {ListedShot[]} shots
 * @property {Coverage[]} coverage
 * @property {Record<string, {name: string, state: ModelState, standing: string}>} models By id.
 * @property {{replaces: WeldLink | null, repair: WeldLink | null}} links
 * @property {{number: number, at: string, actor: string, action: string, hash: string}[]} history
 *
 * @typedef {{id: string, name: string}} WeldLink
 * @typedef {{side: string, shown: Span[], gaps: Span[]}} Coverage
 * @typedef {{welder: string, signed: number, rejected: number, rate: number}} RepairRate
 */

// Shots and their scans

/**
 * @typedef {object} Shot One file of a weld.
 * @property {string} id
 * @property {string} name
 * @property {number} created A later shot has a higher number.
 * @property {"waiting" | "ready" | "failed"} state
 * @property {string | null} error
 * @property {string | null} model
 * @property {ShotSettings} settings
 * @property {ShotSummary | null} summary It is null until the first inspection.
 * @property {ShotPlace | null} place
 * @property {string | null} iqi_wire
 * @property {string | null} replaces
 * @property {boolean} withdrawn
 *
 * @typedef {Shot & {active: boolean}} ListedShot A withdrawn or replaced shot is not active.
 * @typedef {{assessed: boolean, flaws: number, undecided: number, extent_px: number}} ShotSummary
 * @typedef {{side: string, names: [string, string], mm: Span, px: Span | null}} ShotPlace
 */

/**
 * @typedef {object} ShotSettings How a shot is inspected.
 * @property {string | null} [modality]
 * @property {number | null} [pixel_size]
 * @property {number | null} [thickness]
 * @property {string | null} [model]
 * @property {string | null} [classifier]
 * @property {string | null} [procedure]
 * @property {string[]} [rules]
 * @property {ProcedureSections | null} [calibration] The reviewer's values, over the procedure's.
 *
 * @typedef {Record<string, Record<string, number | null>>} ProcedureSections
 */

/**
 * @typedef {object} ShotContents
 * @property {Shot} shot
 * @property {Scan[]} scans A phased-array shot has one for each beam.
 * @property {Mark[]} marks
 *
 * @typedef {ShotContents & {classes: string[]}} OpenedShot
 * @typedef {ShotContents & {weld: Weld, saved: string}} SavedMark `saved` is the mark's id.
 */

/**
 * @typedef {object} Scan
 * @property {string} name
 * @property {Technique} traits
 * @property {[rows: number, columns: number]} shape
 * @property {Axes} axes
 * @property {string | null} scale_source
 * @property {Calibration} calibration
 * @property {object | null} section It is null where no cross-section can be drawn.
 * @property {number} sweep The index of the first scan that is shown together with it.
 * @property {string} sweep_name
 * @property {string[]} reasons Why the scan could not be assessed.
 * @property {string[]} notes Such as where the settings and the file disagree.
 * @property {{box: Box, dead_zone: boolean}[]} uninspected
 * @property {Proposal | null} proposal
 * @property {ScanWords} words The server's own sentences about the scan.
 *
 * @typedef {{calibration: string, validity: string, gaps: string[],
 *   evidence: {title: string, present: boolean, text: string}[],
 *   proposal: string | null}} ScanWords
 * @typedef {{start: number, step: number, unit: string}} Axis `start` is the first pixel's centre.
 * @typedef {{rows: Axis | null, columns: Axis | null}} Axes
 */

/**
 * @typedef {object} Calibration The server leaves out what is not known.
 * @property {number} [pixel_size_mm]
 * @property {number} [velocity_mm_us]
 * @property {number} [angle_deg]
 * @property {number} [separation_mm]
 * @property {number} [probe_offset_mm]
 * @property {number} [reference_percent]
 * @property {number} [drop_db]
 * @property {number} [lateral_wave_row]
 * @property {number} [back_wall_row]
 * @property {number} [mm_per_row]
 */

/**
 * @typedef {object} PictureFacts What the viewer needs to fetch a radiograph's tiles and show them.
 * Tiles hold 16-bit codes, and the scan's own value is `low + code * step`.
 * @property {"film"} kind
 * @property {[rows: number, columns: number]} shape
 * @property {Axes} axes
 * @property {number} levels Level 0 is the scan itself, and each further level halves its sides.
 * @property {number} tile The side of a tile, in pixels.
 * @property {Span} window The codes that are black and white at first.
 * @property {number} low
 * @property {number} step
 */

// The views of ultrasound. Each leg of the sound is drawn below the one before, in a mirror image
// of the wall. A depth in that picture is called "unfolded".

/**
 * @typedef {object} SweepFacts A sweep is the beams that one probe fires at each position.
 * @property {"sweep"} kind
 * @property {Technique} traits
 * @property {[rows: number, columns: number]} shape
 * @property {Beam[]} beams
 * @property {boolean} is_in_percent Otherwise amplitudes are as they are stored.
 * @property {boolean} is_rectified
 * @property {number} full_scale The amplitude at the palette's end, with no soft gain.
 * @property {number[][]} palette Red, green and blue, from the lowest amplitude to the highest.
 * @property {boolean} is_palette_signed Whether zero is in its middle.
 * @property {number[]} no_data_colour
 * @property {SectionLayout | null} section It is null if the echoes cannot be placed.
 * @property {string | null} why_unplaced
 * @property {TofdFacts | null} tofd
 */

/**
 * @typedef {object} Beam
 * @property {number} scan
 * @property {number | null} angle_deg
 * @property {Axes} axes
 * @property {{rows: number[], percent: number[]} | null} reference Its level at some rows. There
 *   is none after the last of them.
 * @property {Track | null} track
 */

/**
 * @typedef {object} Track Where a beam is at some of its rows. Between them it is a straight line.
 * @property {number[]} rows
 * @property {number[]} path_mm
 * @property {number[]} offset_mm
 * @property {number[]} depth_mm
 * @property {number[]} unfolded_mm
 * @property {(number | null)[]} leg
 * @property {number[]} along_mm How far a skewed beam is ahead of its probe.
 */

/**
 * @typedef {object} SectionLayout Boxes and points are in offsets and unfolded depths.
 * @property {string} title
 * @property {Box} box
 * @property {Box} home What the S-scan shows at first.
 * @property {Span} plan_offsets What the C-scan shows at first.
 * @property {Span[]} gates
 * @property {{kind: LineKind, points: Point[]}[]} lines
 * @property {[kind: LineKind, offset: number][]} plan_lines
 * @property {Point[][]} unreached Polygons. One that lies inside another is a hole in it.
 * @property {number[]} unfolded_mm
 * @property {number[]} depth_mm The true depth at each of those unfolded ones.
 * @property {boolean} is_from_centreline Otherwise offsets are from where the beams enter.
 *
 * @typedef {"surface" | "weld" | "haz" | "centreline"} LineKind
 */

/**
 * @typedef {object} TofdFacts
 * @property {number[]} lateral_lag For each column, the rows by which straightening moves it up.
 * @property {number[]} depth_lag The same for the picture of the wall, and for measuring a depth.
 * @property {number[]} wall_rows The straightened row at each edge between the rows of the picture
 *   of the wall.
 * @property {number[] | null} depth_mm The depth of each of those edges.
 */

/**
 * @typedef {object} Reflector Where a sweep shows an indication. There may be one for each leg.
 * @property {number} number
 * @property {Span} columns
 * @property {Span} offsets
 * @property {Span} depths Unfolded.
 * @property {boolean} is_strongest
 *
 * @typedef {{scan: number, column: number, row: number}} SamplePlace
 */

// Marks

/**
 * @typedef {object} Mark An indication, with what the reviewer has made of it.
 * @property {MarkEdit} edit
 * @property {Measurement} found
 * @property {boolean} drawn Whether a person drew it. Otherwise a model called it.
 * @property {string} remark
 */

/**
 * @typedef {object} MarkEdit The part of a mark that a reviewer can change.
 * @property {string} id
 * @property {number} scan
 * @property {"proposed" | "confirmed" | "rejected" | "removed"} state
 * @property {string} name Its class.
 * @property {Box | null} box It is null while the model's own outline stands.
 * @property {Span | null} tips The rows of its upper and lower tips.
 * @property {string} comment
 */

/**
 * @typedef {object} Measurement
 * @property {number} number
 * @property {number | null} score
 * @property {Box} box
 * @property {Point[]} outline
 * @property {Span | null} along_mm
 * @property {number | null} position_mm
 * @property {number | null} length_mm
 * @property {number | null} length_px
 * @property {number | null} width_mm
 * @property {number | null} depth_mm
 * @property {number | null} height_mm
 * @property {number | null} offset_mm
 * @property {number | null} amplitude_percent
 * @property {number | null} amplitude_db
 * @property {boolean} saturated
 * @property {string | null} shape
 * @property {number | null} leg
 * @property {{scan: number, box: Box}[]} views Its other echoes.
 * @property {Proposal | null} proposal
 */

// Models, procedures and rules

/**
 * @typedef {"unapproved" | "approved" | "rejected"} ModelState
 *
 * @typedef {object} Model
 * @property {string} id
 * @property {string} name
 * @property {"detector" | "classifier" | "threshold"} kind
 * @property {Modality | null} modality It is null for the built-in detector, which reads them all.
 * @property {string[]} classes
 * @property {boolean} in_use
 * @property {ModelState} state
 * @property {string} standing Its state in words.
 * @property {{comment: string} | null} decision
 * @property {Qualification | null} qualification
 * @property {Comparison | null} comparison
 * @property {Audit[]} audits
 */

/**
 * @typedef {object} Qualification
 * @property {number | null} a90_95
 * @property {string} size Which size of a flaw a90/95 is.
 * @property {number} flaws
 * @property {string} origin
 * @property {number} false_calls_per_scan
 * @property {string[]} notes
 */

/**
 * @typedef {object} Comparison A newly trained model against the one that was in use.
 * @property {number} welds
 * @property {number} scans
 * @property {string} against
 * @property {Scores} new
 * @property {Scores} current
 *
 * @typedef {{tp: number, fp: number, fn: number, f1: number | null, f1_95: Span | null}} Scores
 */

/**
 * @typedef {object} TrainingStatus
 * @property {boolean} available Whether the training extra is installed.
 * @property {"idle" | "running" | "cancelled" | "finished" | "failed"} state
 * @property {string} message
 */

/**
 * @typedef {object} StoredDocument
 * @property {string} id
 * @property {"procedure" | "rules"} kind
 * @property {string} name
 * @property {Modality | null} modality
 */

// Audits and blind trials

/**
 * @typedef {object} Audit
 * @property {string} id
 * @property {"ddia" | "blind"} kind In a "ddia" audit, experts judge a model's explanations.
 * @property {string} title
 * @property {string} model
 * @property {string[]} experts The ids of their accounts.
 * @property {boolean} closed
 */

/**
 * @typedef {object} AuditProgress
 * @property {number} size How many cases there are.
 * @property {number} answered How many answers all the experts have given.
 * @property {number} mine How many of those this account gave.
 * @property {boolean} results Whether this account may see the results.
 *
 * @typedef {Audit & AuditProgress} ListedAudit
 */

/**
 * @typedef {object} Sitting One expert's cases, with their own answers.
 * @property {string} id
 * @property {Audit["kind"]} kind
 * @property {string} title
 * @property {string[]} explainers
 * @property {string[]} flaws The types of flaw to choose from.
 * @property {{shot: string, scan: number, answer: Answer | null}[]} cases
 *
 * @typedef {Questionnaire | {boxes: Box[]}} Answer
 * @typedef {{found: boolean, visibility: string, confidence: number}} Opinion
 */

/**
 * @typedef {object} Questionnaire
 * @property {string} quality
 * @property {string} flaw
 * @property {string} comment
 * @property {Record<string, Opinion>} explainers
 */

/**
 * @typedef {object} ResultsHeader
 * @property {string} title
 * @property {boolean} closed
 * @property {string} model
 * @property {string} model_name
 * @property {number} size
 * @property {number} seed
 * @property {{name: string, level: string | null, answered: number}[]} experts
 *
 * @typedef {ResultsHeader & (ExplanationResults | TrialResults)} AuditResults
 */

/**
 * @typedef {object} ExplanationResults
 * @property {"ddia"} kind
 * @property {Record<string, number>} quality
 * @property {Record<string, number>} flaws
 * @property {Record<string, OpinionCounts>} by_explainer
 * @property {(OpinionCounts & {quality: string, explainer: string})[]} by_quality
 * @property {Record<string, Agreement>} agreement By question.
 * @property {{case: number, weld: string, expert: string, why: string}[]} faults
 *
 * @typedef {{cases: number, agreement: number | null, kappa: number | null}} Agreement
 */

/**
 * @typedef {object} OpinionCounts
 * @property {number} answers
 * @property {number} found
 * @property {{clear?: number, partial?: number, none?: number}} visibility
 * @property {number[]} confidence How many gave each score, from 1 to 5.
 * @property {number | null} mean_confidence
 */

/**
 * @typedef {object} TrialResults
 * @property {"blind"} kind
 * @property {TrialScore[]} inspectors
 * @property {string | null} unit
 * @property {string[]} notes
 */

/**
 * @typedef {object} TrialScore
 * @property {string} inspector
 * @property {number} flaws
 * @property {number} hits
 * @property {number} false_calls
 * @property {number | null} a90
 * @property {number | null} a90_95
 * @property {string | null} withheld Why there is no a90/95.
 */

export {};
