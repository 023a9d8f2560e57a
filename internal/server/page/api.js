/** @import {API, Advice, Review} from "./types.js" */

/** A request that the server refused. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{error: string, advice?: Advice, review?: Review}} body
   */
  constructor(status, body) {
    super(body.error);
    this.status = status;
    this.advice = body.advice;
    this.review = body.review;
  }
}

/**
 * Moves the token from the link to the storage of this origin, so that a URL can be shared without it.
 * A cookie would go to every other port of the host too.
 */
export function keepToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname + location.search);
  }
}

/** @typedef {Record<string, string | number | undefined>} Query */

/**
 * @param {string} path
 * @param {Query} query Its empty values are left out.
 */
export function url(path, query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return search ? `${path}?${search}` : path;
}

/**
 * @param {string} address
 * @param {RequestInit} init
 */
async function request(address, init) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token") ?? ""}`, "Content-Type": "application/json" };
  const response = await fetch(address, { ...init, headers });
  if (!response.ok) throw new Refusal(response.status, await response.json());
  return response.json();
}

/**
 * @template {keyof API} K
 * @param {K} name
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<API[K]>}
 */
export const get = (name, query, signal) => request(url(`/api/${name}`, query), { signal });

/**
 * @template {keyof API} K
 * @param {K} name
 * @param {object} body
 * @returns {Promise<API[K]>}
 */
export const post = (name, body) => request(`/api/${name}`, { method: "POST", body: JSON.stringify(body) });
