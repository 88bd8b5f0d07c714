// The address after # is the path of the stream that is open, such as lab.rig1.piezo1.

const parameters = () => new URLSearchParams(location.hash.slice(1));

export const linkTo = (key) => `#${new URLSearchParams({ stream: key })}`;

/** The open stream's path; empty on the overview. */
export function currentPath() {
  const key = parameters().get("stream") ?? "";
  return /^(lab\.[^\s.*>]{1,64}|catalog)\.[^\s.*>]{1,64}$/u.test(key) ? key.split(".") : [];
}

/** The view's choices are in the address too, so that a reload or a bookmark keeps them. */
export const chosen = (name) => parameters().get(name);

export function choose(name, value) {
  const next = parameters();
  if (value === "") next.delete(name);
  else next.set(name, value);
  location.replace(`#${next}`);
}
