// Hands the address's token to the browser as this server's password, and goes on to the address without it.
// Only XMLHttpRequest can do that. It is synchronous so that this page never finishes loading, as with a redirect.
const address = new URL(location.href);
const request = new XMLHttpRequest();
request.open("GET", "/sign-in", false, "worldcode", address.searchParams.getAll("token").at(-1));
request.send();
address.searchParams.delete("token");
location.replace(address);
