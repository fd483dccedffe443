// A WebSocket that Python polls. cubelet/network/client/page_socket.py is its other half.

const LOST = 1006;
const TOO_LARGE = 1009;
const MESSAGE_BYTES = 128; // about what a message takes beside its data
// A page is not told why a handshake failed.
const UNREACHED = "it is not there, the token is wrong, or it does not allow this page's origin";

// `first` is sent once it is open. No frames run in a hidden tab, so what waits is held to `mostWaiting` bytes.
export function openSocket(url, first, mostInOne, mostWaiting) {
  const greeting = first.toJs(); // the proxy ends with this call
  const inbox = [];
  let [taken, waiting, hasOpened, hasEnded] = [0, 0, false, false];
  let socket;
  let wake = () => {};

  function end(code, reason) {
    if (!hasEnded) inbox.push(JSON.stringify([code, reason]));
    hasEnded = true;
    socket?.close();
    wake();
  }

  try {
    socket = Object.assign(new WebSocket(url), { binaryType: "arraybuffer" });
    socket.onopen = () => {
      hasOpened = true;
      socket.send(greeting);
    };
    socket.onclose = ({ code, reason }) => end(code, hasOpened ? reason : UNREACHED);
    socket.onmessage = ({ data }) => {
      // Text is no message of the protocol, and neither are no bytes.
      const bytes = new Uint8Array(typeof data === "string" ? 0 : data);
      waiting += bytes.length + MESSAGE_BYTES;
      if (bytes.length > mostInOne) end(TOO_LARGE, "");
      else if (waiting > mostWaiting) end(LOST, "more came than this client could take");
      else if (!hasEnded) inbox.push(bytes);
      wake();
    };
  } catch {
    end(LOST, "a page that came by https can join only an https address");
  }

  return {
    // Bytes; or JSON of the code and the reason for which it closed; or undefined.
    receive() {
      if (taken === inbox.length) return void (inbox.length = taken = waiting = 0);
      return inbox[taken++];
    },
    send(message) {
      if (socket?.readyState === WebSocket.OPEN) socket.send(message.toJs());
    },
    news: (seconds) =>
      new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, taken < inbox.length ? 0 : 1000 * seconds);
      }),
    close: () => end(1000, ""),
  };
}
