// The link to the cockpit's node. It reconnects by itself, and never queues a request.

const SILENCE_MS = 1500;
const RETRY_MS = 1000;

let socket;

export function send(...request) {
  const open = socket?.readyState === WebSocket.OPEN;
  if (open) socket.send(JSON.stringify(request));
  return open;
}

// `feeds` has a handler for each feed. The node sends a feed's next message once it hears "taken".
export function connect(feeds, onLost) {
  const own = socket = new WebSocket(`ws://${location.host}/socket`);
  let watchdog;
  own.onclose = () => {
    clearTimeout(watchdog);
    onLost();
    setTimeout(connect, RETRY_MS, feeds, onLost);
  };
  own.binaryType = "arraybuffer";
  own.onmessage = async ({ data }) => {
    const message = typeof data === "string" ? JSON.parse(data) : picture(data);
    if (message.feed === "news") {
      clearTimeout(watchdog);
      watchdog = setTimeout(onLost, SILENCE_MS);
    }
    try {
      await feeds[message.feed](message);
    } finally {
      send("taken", message.feed);
    }
  };
}

function picture(data) {
  const feed = String.fromCharCode(new Uint8Array(data)[0]) === "v" ? "video" : "saliency";
  return { feed, jpeg: new Blob([data.slice(1)]) };
}
