// What the command puts in the page: the JSON report (see redspy(1)), with the members that
// ../html_*.c add. Members that the page does not read are left out.

/** A key of RedspyReport.contexts. */
type Context = number | null;

interface Frame {
  /** Without parameters or template arguments; else module+0xoffset. */
  name: string;
  function: string | null;
  file: string | null;
  line: number | null;
  module: string | null;
  /** module+0xoffset, if it has a function and no file. */
  address?: string | null;
  inlined: boolean;
  fake: boolean;
  kind?: 'native' | 'python';
}

interface DataObject {
  kind: 'heap' | 'mapped' | 'static' | 'unknown';
  symbol: string | null;
  name?: string;
  merged?: true;
  bytes: number | null;
  context: Context;
  module: string | null;
  file: string | null;
  line: number | null;
}

interface Snapshot {
  label: string;
  time_ms: number;
  rss_bytes: number | null;
  inspected_bytes: number;
  savable_bytes: number;
}

interface Ledger {
  time_ms: Record<string, number>;
  memory_bytes: Record<string, number>;
  memory_ratio: number | null;
  untimed_hooks: number;
}

interface Process {
  pid: number;
  host: string;
  rank: number | null;
  command: string[];
  complete: boolean;
  /** Set if `redspy snapshot` read it. */
  subject: 'process' | 'core' | null;
  stopped_ms: number | null;
  /** Such as "SIGSEGV". */
  signal: string | null;
  /** These two are lower bounds unless they are said to be known. */
  time_ms: number | null;
  peak_rss_bytes: number | null;
  knows_time: boolean;
  knows_peak: boolean;
  peak_snapshot: number | null;
  /** The most at one time. */
  savable_bytes: number;
  /** Findings that saved more as a block was freed than in any snapshot, by rank. */
  freed: {time_ms: number, savable_bytes: number, finding: number}[];
  account: {heap_bytes: number} | null;
  typed_bytes: number | null;
  snapshots: Snapshot[];
  overhead: Ledger | null;
}

interface TopValue {
  value: string;
  share: number;
}

/** Percentages for equal parts of a block; null where it was not read. */
type RedundancyMap = (number | null)[];

interface Member {
  name: string;
  type: string;
  offset: number;
  size: number;
  pattern: string | null;
  evidence: string | null;
  advice: string | null;
}

interface Finding {
  id: string;
  processes: number[];
  savable_bytes_by_process: number[];
  pattern: string;
  patterns: string[];
  object: DataObject;
  blocks: number;
  bytes: number;
  resident_bytes: number;
  savable_bytes: number;
  name: string | null;
  shape: string;
  evidence: string;
  advice: string;
  duplicate_of: DataObject | null;
  estimated: boolean;
  fading: boolean;
  lossy: boolean;
  /** It rests on what the blocks hold. */
  course: string;
  members: Member[];
  changes: boolean | null;
  snapshots_held: number;
  snapshots_live: number;
  map: RedundancyMap;
  top: TopValue[];
  trend: [time_ms: number, resident_bytes: number, savable_bytes: number][];
}

interface Shareable {
  id: string;
  host: string;
  hosts: number;
  processes: number[];
  object: DataObject;
  duplicate_of: DataObject | null;
  resident_bytes: number;
  savable_bytes: number;
  advice: string;
}

interface Untouched {
  object: DataObject;
  bytes: number;
}

type IndexRange = [first: number, last: number];

/** The calls that analysed one array from one place; the figures are those of one call. */
interface AnalysedArray {
  name: string | null;
  context: Context;
  object: DataObject;
  type_size: number;
  stride: number;
  tolerance: number | null;
  elements: number;
  distinct: number;
  adjacent: number;
  adjacent_ranges: IndexRange[];
  /** One for each of `top`. */
  groups: {count: number, ranges: IndexRange[]}[];
  ranges_truncated: boolean;
  redundancy: number;
  reported: boolean;
  pattern: string | null;
  savable_bytes: number | null;
  advice: string | null;
  evidence: string | null;
  calls: number;
  process_count: number;
  /** The redundancy over all calls. */
  least: number;
  most: number;
  map: RedundancyMap;
  top: TopValue[];
  trend: [call: number, redundancy: number][];
}

interface RegisterSite {
  process: number;
  thread: number;
  context: Context;
  calls: number;
  general: number;
  x87: number;
  simd: number;
  equal: string[][];
}

interface Probed {
  context: Context;
  executions: number;
  exact: boolean;
  advice: string | null;
}

interface Division extends Probed {
  bits: number;
  signed: boolean;
  power_of_two: number;
  divisors: {value: string, count: number}[];
  divisors_exact: boolean;
}

interface Fence extends Probed {
  instruction: string;
  verdict: string;
  reason: string | null;
  evidence: string | null;
}

interface Work {
  id: string;
  kind: string;
  context: Context;
  earlier_context: number | null;
  earlier_label: string;
  cpu_ms: number;
  object: DataObject | null;
  name: string | null;
  fraction: number;
  time_share: number;
  evidence: string;
  advice: string;
}

interface ProbeSites {
  probe: string;
  found: number;
  jump: number;
  trapped: number;
  skipped: number;
  reasons: [count: number, why: string][];
}

interface Overview {
  /** The one that stands for the run. */
  process: number;
  images: number;
  process_count: number;
  /** The highest of any process, and of any but that one. */
  peak_rss_bytes: number;
  largest_other_bytes: number;
  mixes_runs: boolean;
  /** The page was written with --all. */
  all: boolean;
  /** Null if no process took a snapshot. */
  inspected_share: number | null;
}

interface Totals {
  untouched_bytes: number;
  unreadable_bytes: number;
  hidden_findings: number;
  divisions: number;
  power_of_two: number;
  divisions_exact: boolean;
  fences: number;
  flagged_fences: number;
  fences_exact: boolean;
}

interface Site {
  id: string;
  object: DataObject;
  name: string | null;
  type: string | null;
  declared: boolean;
}

interface AccountRow {
  bytes: number;
  /** What findings would save of it: those that the verdict counts, and the others. */
  savable_bytes: number;
  unsure_bytes: number;
  /** A rank. */
  finding: number | null;
  status: string | null;
  unread: boolean;
  /** A row has a label, or else the rest. */
  label?: string;
  /** An index into RedspyReport.sites. */
  site?: number;
  blocks?: number;
  reserved_bytes?: number;
  estimated?: boolean;
}

/** Its rows add up to the snapshot's RSS. */
interface Account {
  process: number;
  snapshot: number;
  rows: AccountRow[];
}

interface DataKind {
  name: string;
  bytes: number;
  sites: {object: DataObject, name: string | null, bytes: number}[];
}

interface Verdict {
  headline: string;
  peak_savable_bytes: number | null;
  conclusive: boolean;
  /** The weightiest first. One that is an aside stands only at the end of the page. */
  caveats: {code: string, text: string, aside: boolean}[];
}

interface TypeRow {
  name: string;
  objects: number;
  resident_bytes: number;
  estimated: boolean;
  bytes: number;
  size: number | null;
  processes: number[];
  members: Member[];
}

interface RedspyReport {
  verdict: Verdict;
  overview: Overview;
  /** The first is the one that the text report shows. */
  accounts: Account[];
  sites: Site[];
  data_objects: DataKind[];
  /** Of the members of a ledger. */
  meanings: Record<'time' | 'memory', Record<string, string>>;
  version: string;
  totals: Totals;
  processes: Process[];
  types: TypeRow[];
  findings: Finding[];
  shareable: Shareable[];
  untouched: Untouched[];
  arrays: AnalysedArray[];
  registers: RegisterSite[];
  divisions: Division[];
  fences: Fence[];
  probe_sites: ProbeSites[];
  work: Work[];
  work_sampling: {headline: string} | null;
  /** Indexes into `frames`, leaf first. */
  contexts: Record<number, number[]>;
  frames: Frame[];
  /** The text of lines, by file and number. */
  sources: Record<string, Record<number, string>>;
  /** By file: "the build" or "the run". */
  changed_sources: Record<string, string>;
}
