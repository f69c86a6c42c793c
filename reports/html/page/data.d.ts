// What reports/html/*.cc put in the page. Sizes are in bytes, and times in milliseconds.

export interface Page {
  title: string;
  /** Short phrases that go beside the title. */
  facts: string[];
  /** Since 1970. */
  time_millis?: number;
  verdict: Verdict;
  other_findings?: Verdict[];
  /** Markdown. */
  summary?: string;
  timeline?: Timeline | null;
  holders?: Holder[] | null;
  warnings?: string[];
  suspects?: Suspect[];
  ledger?: Ledger | null;
  container?: Ledger | null;
  jvm?: Jvm | null;
  part_changes?: PartChange[];
  trend?: Trend | null;
  profile?: Profile;
  arenas?: Arenas | null;
  processes?: Processes | null;
  comparison?: Comparison;
}

export interface Verdict {
  kind: string;
  text: string;
  evidence?: string[];
  next_step?: string;
  listings?: Listing[];
  /** The code that did it, its file and line, and its stack, innermost first. All may be empty. */
  name?: string;
  source?: string;
  frames?: string[];
  /** Where its stacks are likeliest to be; empty if in none. */
  view?: string;
}

export interface Timeline {
  millis: number[];
  /** They lie on each other. `view` has a band's stacks, and may be empty. */
  bands: { key: string; label: string; view: string; bytes: number[] }[];
  limit: number | null;
  /** What counts against a cgroup's limit. */
  container: (number | null)[];
}

/** Lost blocks have no root. */
export interface Holder extends Estimate {
  name: string;
  class_name: string;
  view: string;
  root?: string;
  root_share?: number;
  chain?: string[];
}

/** Lines to show as they are, under a sentence. */
export interface Listing {
  title: string;
  lines: string[];
}

export interface Estimate {
  bytes: number;
  low: number;
  high: number;
}

/** `margin` is half the 95% interval of the difference. */
export interface Change {
  before: number;
  bytes: number;
  margin: number;
}

export interface SiteName {
  name: string;
  place?: string;
  /** Both innermost first. */
  callees?: string[];
  callers?: string[];
  hint?: string;
}

export interface Site extends SiteName, Estimate {
  objects: number;
}

export interface Suspect extends SiteName, Estimate {
  bytes_per_milli: number;
  growth: string;
  confidence: "low" | "medium" | "high";
}

export interface Ledger {
  total: number;
  limit: number | null;
  parts: { key: string; label: string; bytes: number; estimated: boolean; note: string }[];
}

export interface BudgetRow {
  key: string;
  label: string;
  bytes: number;
  estimated: boolean;
  most: number | null;
  /** What sets that, or could; may be empty. */
  bound: string;
}

export interface Jvm {
  rows: BudgetRow[];
  limit: number | null;
  /** A sentence. */
  fit: string;
  millis: number[];
  lines: { label: string; bytes: (number | null)[] }[];
}

export interface PartChange extends Change {
  key: string;
  label: string;
}

export interface Process {
  program: string;
  pid: number;
  held: number;
  /** Only in a service. */
  pss?: number;
  private?: number;
  estimated?: boolean;
  uptime_millis: number;
  path: string;
  remark: string;
}

export interface Processes {
  title: string;
  rows: Process[];
}

export interface Trend {
  millis: number[];
  parts: { key: string; label: string; bytes: number[] }[];
  sites: { label: string; bytes: number[] }[];
}

export type FrameKind = "java" | "python" | "generated" | "native" | "unknown" | "thread";

/** A line of a function. */
export interface Frame {
  name: string;
  /** The short form of `name`. */
  label: string;
  /** Its source file or its library. */
  place: string;
  kind: FrameKind;
  /** "Catalog.java:27"; may be empty. */
  source: string;
  /** The first frame of the same function. */
  function: number;
}

export interface Profile {
  frames: Frame[];
  /** Packed: see unpackStacks. */
  stacks: number[][];
  views: View[];
  first_view: number;
}

export type View = SnapshotView | DiffView;

/** The lists of numbers are columns, with a row for each stack. */
interface ViewBase {
  name: string;
  title: string;
  meaning: string;
  accuracy: "exact" | "estimated";
  stack: number[];
  bytes: number[];
  variance: number[];
  other_sites: number;
  notes: string[];
}

export interface SnapshotView extends ViewBase {
  before?: undefined;
  /** `interval` is 0 if nothing could be missed. `most_bytes` is the allocator's own count. */
  sampling: { interval: number; most_bytes: number | null };
  /** What `objects` counts; empty if nothing. */
  noun: string;
  total: Estimate;
  objects: number[];
  observed: number[];
  coarsest: number[];
  /** A position in `sites`, or beyond it. */
  site: number[];
  mapped_size?: number[];
  /** A row's cohorts are an age and its bytes, another age and its bytes, and so on. */
  ages?: { uptime_millis: number; cohorts: number[][] };
  sites: Site[];
}

/** `bytes` are those after, and `variance` is that of the difference. */
export interface DiffView extends ViewBase {
  before: number[];
  /** The part of each change that is beyond sampling error. */
  found: number[];
  total: Change;
  sites: (SiteName & Change)[];
}

export interface Arena {
  id: number;
  in_use: number;
  free: number;
  returned: number | null;
  threads: number | null;
}

export interface Arenas {
  rows: Arena[];
  total: Arena;
  notes: string[];
}

export interface Variant {
  name: string;
  /** Such as "recommended"; may be empty. */
  role: string;
  /** Why it has no figures; may be empty. */
  problem: string;
  /** By heading. */
  figures: ({ value: number; text: string; margin: string } | null)[];
  millis: number[];
  rss: number[];
}

export interface Comparison {
  headings: string[];
  /** The heading of the figure that decides. */
  measure: number;
  variants: Variant[];
  notes: string[];
  outputs: Listing[];
}
