// The parts that the page uses of the libraries that ship no types.

declare module "d3-selection" {
  export interface Selection<Datum> {
    datum(value: unknown): this;
    call(chart: unknown): this;
    selectAll<Inner>(selector: string): Selection<Inner>;
    each(visit: (this: SVGElement, datum: Datum) => void): this;
    on(type: string, listener: (event: MouseEvent, datum: Datum) => void): this;
  }
  export function select(element: Element): Selection<unknown>;
}

declare module "d3-flame-graph" {
  export interface Placed<Data> {
    data: Data;
    depth: number;
    x0: number;
    x1: number;
  }
  export interface Chart {
    width(pixels: number): this;
    height(pixels: number): this;
    cellHeight(pixels: number): this;
    inverted(rootOnTop: boolean): this;
    transitionDuration(millis: number): this;
    tooltip(tooltip: unknown): this;
  }
  export default function flamegraph(): Chart;
}

declare module "*.css";
