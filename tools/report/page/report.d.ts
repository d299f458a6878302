// What the command puts in the page: the JSON report (see redspy(1)), with the members that
// html_details.c and html_contexts.c add. Members that the page does not read are left out.

/** A key of RedspyReport.contexts. */
type Context = number | null;

interface Frame {
  /** Without parameters or template arguments; else module+0xoffset. */
  name: string;
  function: string | null;
  file: string | null;
  line: number | null;
  module: string | null;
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
  first_image: number;
  host: string;
  rank: number | null;
  command: string[];
  complete: boolean;
  peak_rss_bytes: number | null;
  snapshots: Snapshot[];
  overhead: Ledger | null;
}

interface TopValue {
  value: string;
  share: number;
}

/** Percentages for equal parts of a block; null where it was not read. */
type RedundancyMap = (number | null)[];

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
  redundancy: number;
  reported: boolean;
  pattern: string | null;
  savable_bytes: number | null;
  advice: string | null;
  calls: number;
  process_count: number;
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
  kind: string;
  context: Context;
  earlier_context: number | null;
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
  skipped: number;
}

interface Totals {
  /** The process that could save most; null if none was scanned. */
  leader: number | null;
  savable_bytes: number;
  peak_rss_bytes: number;
  inspected_share: number;
  hidden_findings: number;
  divisions: number;
  power_of_two: number;
  divisions_exact: boolean;
  fences: number;
  flagged_fences: number;
  fences_exact: boolean;
}

interface AccountRow {
  bytes: number;
  /** A row has one of these two. */
  object: DataObject | null;
  label: string | null;
  status: string | null;
}

interface Account {
  process: number;
  snapshot: number;
  at_peak: boolean;
  rows: AccountRow[];
}

interface Verdict {
  headline: string;
  peak_savable_bytes: number | null;
  conclusive: boolean;
  caveats: {code: string, text: string}[];
}

interface TypeRow {
  name: string;
  objects: number;
  resident_bytes: number;
  estimated: boolean;
  members: {name: string, pattern: string | null, evidence: string | null}[];
}

interface RedspyReport {
  verdict: Verdict;
  account: Account | null;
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
}
