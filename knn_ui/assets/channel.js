// The socket to the server: events go up, parts of the view come down.

const UNKNOWN_TOKEN = 4001;

export class Channel {
  parts = new Map(); // every part received, by key
  view = {}; // part name -> key
  frames = {}; // k -> the part keys that differ at that k
  pending = []; // names of parts that the server is still working on
  sent = 0;
  answered = 0;
  held = null; // the newest event of a gesture, waiting for the one in flight
  outbox = [];

  constructor(greeting, onUpdate, onLost) {
    Object.assign(this, { greeting, onUpdate, onLost });
    this.connect();
  }

  connect() {
    const url = new URL("knn/stage", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    this.socket = new WebSocket(url);
    this.socket.onopen = () => {
      const waiting = this.outbox.splice(0);
      this.socket.send(JSON.stringify({ ...this.greeting(), seq: waiting.length ? 0 : this.sent }));
      waiting.forEach((text) => this.socket.send(text));
    };
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    this.socket.onclose = ({ code }) => {
      this.onLost(code === UNKNOWN_TOKEN);
      this.retry = setTimeout(() => this.connect(), 1000);
    };
  }

  close() {
    clearTimeout(this.retry);
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
  }

  send(event) {
    this.release();
    const text = JSON.stringify({ ...event, seq: ++this.sent });
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(text);
    else this.outbox.push(text);
  }

  /** Send one step of a gesture, with at most one request in flight. Skipped steps of a stroke keep their points. */
  stream(event) {
    if (this.held && this.held.type !== event.type) this.release();
    if (this.held?.points) event = { ...event, points: [...this.held.points, ...event.points] };
    this.held = event;
    if (this.answered === this.sent) this.release();
  }

  release() {
    const event = this.held;
    this.held = null;
    if (event) this.send(event);
  }

  get settled() {
    return this.answered === this.sent && !this.held;
  }

  receive(message) {
    if (message.reset) this.parts.clear();
    if (message.reset || message.basis !== this.basis) this.frames = {};
    for (const [key, part] of Object.entries(message.parts)) this.parts.set(key, part);
    Object.assign(this.view, message.view);
    Object.assign(this.frames, message.frames);
    const { basis, pending, progress, label, fault, seq } = message;
    this.fault = fault ?? (seq === this.answered ? this.fault : null);
    Object.assign(this, { basis, pending, progress, label, answered: seq });
    if (this.answered === this.sent) this.release();
    this.onUpdate();
  }
}
