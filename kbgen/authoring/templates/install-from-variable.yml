      # kbgen isn't on PyPI, so a bare name would install someone else's package.
      - name: Install kbgen
        env:
          FROM: ${{ vars.<<variable>> }}
        run: |
          if [[ "$FROM" != *://* ]]; then
            echo "::error::Set the repository variable <<variable>> to kbgen's address."
            exit 1
          fi
          pip install "$FROM"
