// Where the trace comes from: the server that sent this page, or the page itself.

async function ask(what, query = {}) {
  const response = await fetch(`${what}?${new URLSearchParams(query)}`);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const served = {
  changes: true,
  status: () => ask("status"),
  stretch: (seq) => ask("stretch", { seq }),
  beliefs: ({ first, last }) => ask("beliefs", { first, last }),
  chain: (seq) => ask("chain", { seq }),
};

function exported({ status, stretch, beliefs, chains, links }) {
  return {
    changes: false,
    status: async () => status,
    stretch: async () => stretch,
    beliefs: async () => beliefs,
    chain: async (seq) => chains[seq].map((link) => links[link]),
  };
}

export function openSource() {
  const data = JSON.parse(document.getElementById("exported").textContent);
  return data ? exported(data) : served;
}
