/** Lets the installed game open without a connection, if only to say so. No call or answer is ever kept. */

const OFFLINE = `<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Offline · Orchive</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font-family: system-ui; text-align: center; padding: 30vh 1rem 0"><h1>The whales are out of range</h1>
<p>The game needs a connection. Your score is safe.</p><p><a href="">Try again</a></p>`;

self.addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate") return;
  const offline = () => new Response(OFFLINE, { headers: { "Content-Type": "text/html" } });
  event.respondWith(fetch(event.request).catch(offline));
});
