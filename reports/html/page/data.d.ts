// What reports/html/*.cc put in the page. Sizes are in bytes, and times in milliseconds.

export interface Page {
  title: string;
  /** Short phrases that go beside the title. */
  facts: string[];
  verdict: Verdict;
  warnings?: string[];
  footer?: string[];
  suspects?: Suspect[];
  ledger?: Ledger;
  trend?: Trend;
  profile?: Profile;
  arenas?: Arenas;
  comparison?: Comparison;
}

export interface Verdict {
  kind: string;
  text: string;
  evidence: string[];
  next_step: string;
  listings?: Listing[];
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

export interface SiteName {
  name: string;
  place: string;
  /** Both innermost first. */
  callees: string[];
  callers: string[];
  hint: string;
}

export interface Site extends SiteName, Estimate {
  objects: number;
  before?: number;
}

export interface Suspect extends Site {
  bytes_per_second: number;
}

export interface Ledger {
  total: number;
  limit: number | null;
  parts: { key: string; label: string; bytes: number; note: string }[];
  notes: string[];
}

export interface Trend {
  millis: number[];
  parts: { key: string; label: string; bytes: (number | null)[] }[];
  sites: { label: string; bytes: (number | null)[] }[];
}

export type FrameKind = "java" | "generated" | "native" | "unknown" | "thread";

export interface Frame {
  name: string;
  /** The short form of `name`. */
  label: string;
  /** Its source file or its library. */
  place: string;
  kind: FrameKind;
}

export interface Profile {
  frames: Frame[];
  /** Packed: see unpackStacks. */
  stacks: number[][];
  views: View[];
  first_view: number;
}

/** The lists of numbers are columns, with a row for each stack. */
export interface View {
  name: string;
  title: string;
  meaning: string;
  accuracy: "exact" | "estimated";
  /** The mean bytes between samples; 0 if nothing could be missed. */
  interval: number;
  /** What `objects` counts; empty if nothing. */
  noun: string;
  total: Estimate;
  stack: number[];
  bytes: number[];
  objects: number[];
  variance: number[];
  observed: number[];
  coarsest: number[];
  mapped_size?: number[];
  ages?: { uptime_millis: number; cohorts: [age: number, bytes: number][][] };
  /** Only in a diff, whose `bytes` are those after. */
  before?: number[];
  total_before?: number;
  sites: Site[];
  other_sites: number;
  notes: string[];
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
