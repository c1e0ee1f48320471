// The picture: a backdrop, and chains that race their fluid limit over it.
// On a line, the position is drawn upward against time.

const low = 64, high = 548; // the sides of the frame; it is square, so equal ranges have equal scales
const top = 12, bottom = top + high - low;
const colours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"];
const duration = 2500; // of a race, in milliseconds

export class Chart {
  // chosen hears of a start, in the units of the picture.
  constructor(element, chosen) {
    this.svg = d3.select(element);
    this.svg.append("clipPath").attr("id", "window").append("rect").attr("class", "frame");
    const marks = this.svg.append("g").attr("class", "marks").attr("clip-path", "url(#window)");
    [this.backdrop, this.limits, this.chains, this.runners] = d3.range(4).map(() => marks.append("g"));
    this.cursor = marks.append("path").attr("class", "cursor").attr("d", "M-10,0H10M0,-10V10");
    this.svg.append("rect").attr("class", "frame");
    this.svg.selectAll(".frame").attr("x", low).attr("y", top).attr("width", high - low).attr("height", high - low);
    this.xAxis = this.svg.append("g").attr("transform", `translate(0,${bottom})`);
    this.yAxis = this.svg.append("g").attr("transform", `translate(${low},0)`);
    this.xLabel = this.svg.append("text").attr("text-anchor", "middle").attr("x", (low + high) / 2).attr("y", bottom + 46);
    this.yLabel = this.svg.append("text").attr("text-anchor", "middle").attr("transform", `translate(14,${(top + bottom) / 2}) rotate(-90)`);
    this.x = d3.scaleLinear().range([low, high]);
    this.y = d3.scaleLinear().range([bottom, top]);
    this.moveCursor(low + 0.8 * (high - low), top + 0.3 * (high - low));

    const choose = () => this.scene && chosen(this.start());
    this.svg.on("click", event => {
      this.moveCursor(...d3.pointer(event));
      choose();
    });
    this.svg.on("keydown", event => {
      const stride = event.shiftKey ? 3 : 15;
      const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (move) this.moveCursor(this.at[0] + stride * move[0], this.at[1] + stride * move[1]);
      else if (event.key === "Enter" || event.key === " ") choose();
      else return;
      event.preventDefault();
    });
  }

  moveCursor(x, y) {
    this.at = [Math.min(Math.max(x, low), high), Math.min(Math.max(y, top), bottom)];
    this.cursor.attr("transform", `translate(${this.at})`);
  }

  // start is the point under the cursor, with no more digits than a pixel tells.
  start() {
    const read = (scale, pixel) => {
      const [from, to] = scale.domain(), unit = 10 ** Math.floor(Math.log10((to - from) / 200));
      return Number((unit * Math.round(scale.invert(pixel) / unit)).toPrecision(15));
    };
    return this.isLine ? [read(this.y, this.at[1])] : [read(this.x, this.at[0]), read(this.y, this.at[1])];
  }

  // pixel keeps a point that was thrown far off within what SVG can draw, and on its bearing.
  pixel([x, y]) {
    const at = [this.x(x), this.y(y)].map(v => Math.min(Math.max(v, -1e300), 1e300));
    const excess = Math.max(1, ...at.map(v => Math.abs(v) / 1e5));
    return at.map(v => v / excess);
  }

  path(points) {
    return d3.line().digits(1)(points.map(point => this.pixel(point)));
  }

  axes() {
    const axis = (make, scale) => make(scale).ticks(6, d3.max(scale.domain(), Math.abs) < 1e5 ? "~f" : "~g").tickSizeOuter(0);
    this.xAxis.call(axis(d3.axisBottom, this.x));
    this.yAxis.call(axis(d3.axisLeft, this.y));
  }

  clear() {
    this.timer?.stop();
    for (const layer of [this.limits, this.chains, this.runners]) layer.selectChildren().remove();
  }

  show(scene) {
    const { levels, flow } = (this.scene = scene), rescaled = !flow.obstacle;
    const shown = rescaled ? flow.window : levels.window, names = levels.names.map(name => rescaled ? `${name} / r` : name);
    const range = k => { // a face of the state's cone stays clear of the frame
      const edge = levels.levels ? 0 : 0.02 * (shown.high[k] - shown.low[k]);
      return [shown.low[k] - edge, shown.high[k] + edge];
    };
    this.isLine = names.length === 1;
    this.x.domain(this.isLine ? [0, 1] : range(0));
    this.y.domain(range(this.isLine ? 0 : 1));
    this.xLabel.text(!this.isLine ? names[0] : rescaled ? "time t" : "step");
    this.yLabel.text(names.at(-1));
    this.axes();
    this.clear();
    const paths = [
      ...(levels.levels ?? []).map(level => ["level", (level.curves ?? []).map(curve => this.path(curve)).join("")]),
      ...(flow.lines ?? []).map(line => ["stream", this.path(line)]),
      ...(flow.singular ?? []).map(([x, y]) => ["singular", this.path([[0, 0], [2 * x, 2 * y]])]),
    ];
    this.backdrop.selectAll("path").data(paths).join("path").attr("class", d => d[0]).attr("d", d => d[1]);
  }

  // race draws the limits at once, and lets the chains and a black runner on each limit go at the same pace.
  race({ branches, races: [race], time, intervals }) {
    this.clear();
    const end = time || race.steps;
    const track = (path, count) => ({ count, points: this.isLine ? path.map((at, i) => [end * i / count, at[0]]) : path });
    if (this.isLine) {
      this.x.domain([0, end]);
      this.axes();
    }
    const limits = (branches ?? []).map(branch => ({ ...track(branch.path, intervals), colour: "#1a1a1a", size: 5 }));
    const chains = race.chains.map((chain, i) => ({ ...track(chain.path, Math.min(race.steps, intervals) || 1), colour: colours[i % colours.length], size: 3.5 }));
    this.limits.selectAll("path").data(limits).join("path").attr("class", "limit").attr("d", d => this.path(d.points));
    const trails = this.chains.selectAll("path").data(chains).join("path").attr("class", "chain").attr("stroke", d => d.colour);
    const runners = this.runners.selectAll("circle").data([...limits, ...chains]).join("circle").attr("r", d => d.size).attr("fill", d => d.colour);
    const frame = share => {
      const sofar = d => d.points.slice(0, 1 + Math.ceil(share * d.count));
      trails.attr("d", d => this.path(sofar(d)));
      runners.attr("transform", d => `translate(${this.pixel(sofar(d).at(-1))})`);
      if (share === 1) this.timer?.stop();
    };
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return frame(1);
    frame(0.02);
    this.timer = d3.timer(elapsed => frame(Math.min(0.02 + elapsed / duration, 1)));
  }
}
