// Talking to the server.

export const me = {};
export const may = (role) => ["inspector", "approver", "admin"].indexOf(me.role) >= ["inspector", "approver", "admin"].indexOf(role);
export const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value !== null && value !== undefined));

export async function request(path, options = {}) {
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("The server does not answer. Reload to see whether your last change was saved.");
  });
  if (response.status === 401) location.assign("/sign-in");
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `The server failed (${response.status}).`), { status: response.status });
}

export const get = async (path) => (await request(path)).json();

export async function post(path, body = {}) {
  const headers = { "x-csrf-token": me.csrf, "content-type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** Unlike fetch, XMLHttpRequest tells how much has gone. */
export const upload = (path, blob, onprogress) => new Promise((resolve, reject) => {
  const sending = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  sending.open("POST", `/api/${path}`);
  sending.setRequestHeader("x-csrf-token", me.csrf);
  sending.upload.onprogress = (event) => onprogress?.(event.loaded);
  sending.onloadend = () => (sending.status === 200 ? resolve(sending.response) : reject(new Error(sending.response?.error ?? "The upload failed.")));
  sending.send(blob);
});

/** Fetched first, so that a refusal shows as a message and not as a broken file. */
export async function download(path) {
  const response = await request(path);
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(await response.blob()),
    download: response.headers.get("content-disposition").split('"')[1],
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
